# AlexNet at 227x227 as first published, with two groups in conv2, conv4 and conv5.
name: alexnet
defaults: {batch: 1, bias: true, activation: relu}
layers:
  - {name: conv1, in_channels: 3, out_channels: 96, size: 227, kernel: 11, stride: 4, padding: VALID}
  - {name: conv2, in_channels: 96, out_channels: 256, size: 27, kernel: 5, groups: 2}
  - {name: conv3, in_channels: 256, out_channels: 384, size: 13, kernel: 3}
  - {name: conv4, in_channels: 384, out_channels: 384, size: 13, kernel: 3, groups: 2}
  - {name: conv5, in_channels: 384, out_channels: 256, size: 13, kernel: 3, groups: 2}
