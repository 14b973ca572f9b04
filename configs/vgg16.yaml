# VGG-16 at 224x224.
name: vgg16
defaults: {batch: 1, bias: true, activation: relu, padding: 1}
layers:
  - {name: conv1_1, in_channels: 3, out_channels: 64, size: 224, kernel: 3}
  - {name: conv1_2, in_channels: 64, out_channels: 64, size: 224, kernel: 3}
  - {name: conv2_1, in_channels: 64, out_channels: 128, size: 112, kernel: 3}
  - {name: conv2_2, in_channels: 128, out_channels: 128, size: 112, kernel: 3}
  - {name: conv3_1, in_channels: 128, out_channels: 256, size: 56, kernel: 3}
  - {name: conv3_2, in_channels: 256, out_channels: 256, size: 56, kernel: 3, count: 2}
  - {name: conv4_1, in_channels: 256, out_channels: 512, size: 28, kernel: 3}
  - {name: conv4_2, in_channels: 512, out_channels: 512, size: 28, kernel: 3, count: 2}
  - {name: conv5_1, in_channels: 512, out_channels: 512, size: 14, kernel: 3, count: 3}
