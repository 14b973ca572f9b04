name: unseen
defaults: {activation: relu}
layers:
  - {name: a, in_channels: 96, out_channels: 208, size: 14, kernel: 3}
  - {name: b, in_channels: 336, out_channels: 888, size: 15, kernel: 1}
  - {name: c, in_channels: 40, out_channels: 80, size: 60, kernel: 3, stride: 2}
  - {name: d, in_channels: 112, out_channels: 48, size: 45, kernel: 5}
