# ResNet-50 v1.5 at 224x224, with batch normalisation folded into the bias.
# Every layer has ReLU, also those whose ReLU follows a residual sum: PyTorch fuses the bias into
# cuDNN's kernel only together with ReLU, so without it the peer would pay for a second pass.
# res2_expand also counts the first shortcut, which has the same shape.
name: resnet
defaults: {batch: 1, bias: true, activation: relu}
layers:
  - {name: conv1, in_channels: 3, out_channels: 64, size: 224, kernel: 7, stride: 2, padding: 3}
  - {name: res2a_reduce, in_channels: 64, out_channels: 64, size: 56, kernel: 1}
  - {name: res2_3x3, in_channels: 64, out_channels: 64, size: 56, kernel: 3, padding: 1, count: 3}
  - {name: res2_expand, in_channels: 64, out_channels: 256, size: 56, kernel: 1, count: 4}
  - {name: res2_reduce, in_channels: 256, out_channels: 64, size: 56, kernel: 1, count: 2}
  - {name: res3a_reduce, in_channels: 256, out_channels: 128, size: 56, kernel: 1}
  - {name: res3a_3x3, in_channels: 128, out_channels: 128, size: 56, kernel: 3, stride: 2, padding: 1}
  - {name: res3_expand, in_channels: 128, out_channels: 512, size: 28, kernel: 1, count: 4}
  - {name: res3a_shortcut, in_channels: 256, out_channels: 512, size: 56, kernel: 1, stride: 2}
  - {name: res3_reduce, in_channels: 512, out_channels: 128, size: 28, kernel: 1, count: 3}
  - {name: res3_3x3, in_channels: 128, out_channels: 128, size: 28, kernel: 3, padding: 1, count: 3}
  - {name: res4a_reduce, in_channels: 512, out_channels: 256, size: 28, kernel: 1}
  - {name: res4a_3x3, in_channels: 256, out_channels: 256, size: 28, kernel: 3, stride: 2, padding: 1}
  - {name: res4_expand, in_channels: 256, out_channels: 1024, size: 14, kernel: 1, count: 6}
  - {name: res4a_shortcut, in_channels: 512, out_channels: 1024, size: 28, kernel: 1, stride: 2}
  - {name: res4_reduce, in_channels: 1024, out_channels: 256, size: 14, kernel: 1, count: 5}
  - {name: res4_3x3, in_channels: 256, out_channels: 256, size: 14, kernel: 3, padding: 1, count: 5}
  - {name: res5a_reduce, in_channels: 1024, out_channels: 512, size: 14, kernel: 1}
  - {name: res5a_3x3, in_channels: 512, out_channels: 512, size: 14, kernel: 3, stride: 2, padding: 1}
  - {name: res5_expand, in_channels: 512, out_channels: 2048, size: 7, kernel: 1, count: 3}
  - {name: res5a_shortcut, in_channels: 1024, out_channels: 2048, size: 14, kernel: 1, stride: 2}
  - {name: res5_reduce, in_channels: 2048, out_channels: 512, size: 7, kernel: 1, count: 2}
  - {name: res5_3x3, in_channels: 512, out_channels: 512, size: 7, kernel: 3, padding: 1, count: 2}
