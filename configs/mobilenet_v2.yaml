# MobileNetV2 (width 1.0) at 224x224, padded as in PyTorch, with batch normalisation folded
# into the bias. A repeated layer is named after its first use.
name: mobilenet_v2
defaults: {batch: 1, bias: true, activation: relu6}
layers:
  - {name: conv1, in_channels: 3, out_channels: 32, size: 224, kernel: 3, stride: 2, padding: 1}
  - {name: block1_dw, in_channels: 32, out_channels: 32, size: 112, kernel: 3, groups: 32, padding: 1}
  - {name: block1_project, in_channels: 32, out_channels: 16, size: 112, kernel: 1, activation: none}
  - {name: block2_expand, in_channels: 16, out_channels: 96, size: 112, kernel: 1}
  - {name: block2_dw, in_channels: 96, out_channels: 96, size: 112, kernel: 3, groups: 96, stride: 2, padding: 1}
  - {name: block2_project, in_channels: 96, out_channels: 24, size: 56, kernel: 1, activation: none}
  - {name: block3_expand, in_channels: 24, out_channels: 144, size: 56, kernel: 1, count: 2}
  - {name: block3_dw, in_channels: 144, out_channels: 144, size: 56, kernel: 3, groups: 144, padding: 1}
  - {name: block3_project, in_channels: 144, out_channels: 24, size: 56, kernel: 1, activation: none}
  - {name: block4_dw, in_channels: 144, out_channels: 144, size: 56, kernel: 3, groups: 144, stride: 2, padding: 1}
  - {name: block4_project, in_channels: 144, out_channels: 32, size: 28, kernel: 1, activation: none}
  - {name: block5_expand, in_channels: 32, out_channels: 192, size: 28, kernel: 1, count: 3}
  - {name: block5_dw, in_channels: 192, out_channels: 192, size: 28, kernel: 3, groups: 192, padding: 1, count: 2}
  - {name: block5_project, in_channels: 192, out_channels: 32, size: 28, kernel: 1, activation: none, count: 2}
  - {name: block7_dw, in_channels: 192, out_channels: 192, size: 28, kernel: 3, groups: 192, stride: 2, padding: 1}
  - {name: block7_project, in_channels: 192, out_channels: 64, size: 14, kernel: 1, activation: none}
  - {name: block8_expand, in_channels: 64, out_channels: 384, size: 14, kernel: 1, count: 4}
  - {name: block8_dw, in_channels: 384, out_channels: 384, size: 14, kernel: 3, groups: 384, padding: 1, count: 4}
  - {name: block8_project, in_channels: 384, out_channels: 64, size: 14, kernel: 1, activation: none, count: 3}
  - {name: block11_project, in_channels: 384, out_channels: 96, size: 14, kernel: 1, activation: none}
  - {name: block12_expand, in_channels: 96, out_channels: 576, size: 14, kernel: 1, count: 3}
  - {name: block12_dw, in_channels: 576, out_channels: 576, size: 14, kernel: 3, groups: 576, padding: 1, count: 2}
  - {name: block12_project, in_channels: 576, out_channels: 96, size: 14, kernel: 1, activation: none, count: 2}
  - {name: block14_dw, in_channels: 576, out_channels: 576, size: 14, kernel: 3, groups: 576, stride: 2, padding: 1}
  - {name: block14_project, in_channels: 576, out_channels: 160, size: 7, kernel: 1, activation: none}
  - {name: block15_expand, in_channels: 160, out_channels: 960, size: 7, kernel: 1, count: 3}
  - {name: block15_dw, in_channels: 960, out_channels: 960, size: 7, kernel: 3, groups: 960, padding: 1, count: 3}
  - {name: block15_project, in_channels: 960, out_channels: 160, size: 7, kernel: 1, activation: none, count: 2}
  - {name: block17_project, in_channels: 960, out_channels: 320, size: 7, kernel: 1, activation: none}
  - {name: conv_last, in_channels: 320, out_channels: 1280, size: 7, kernel: 1}
