# Inception v3 at 299x299 without its auxiliary head, with batch normalisation folded into the
# bias. A repeated layer is named after its first use.
name: inception_v3
defaults: {batch: 1, bias: true, activation: relu}
layers:
  - {name: conv1a, in_channels: 3, out_channels: 32, size: 299, kernel: 3, stride: 2, padding: VALID}
  - {name: conv2a, in_channels: 32, out_channels: 32, size: 149, kernel: 3, padding: VALID}
  - {name: conv2b, in_channels: 32, out_channels: 64, size: 147, kernel: 3}
  - {name: conv3b, in_channels: 64, out_channels: 80, size: 73, kernel: 1}
  - {name: conv4a, in_channels: 80, out_channels: 192, size: 73, kernel: 3, padding: VALID}
  - {name: mixed5b_1x1_192to64, in_channels: 192, out_channels: 64, size: 35, kernel: 1, count: 2}
  - {name: mixed5b_1x1_192to48, in_channels: 192, out_channels: 48, size: 35, kernel: 1}
  - {name: mixed5b_5x5_48to64, in_channels: 48, out_channels: 64, size: 35, kernel: 5, count: 3}
  - {name: mixed5b_3x3_64to96, in_channels: 64, out_channels: 96, size: 35, kernel: 3, count: 4}
  - {name: mixed5b_3x3_96to96, in_channels: 96, out_channels: 96, size: 35, kernel: 3, count: 3}
  - {name: mixed5b_1x1_192to32, in_channels: 192, out_channels: 32, size: 35, kernel: 1}
  - {name: mixed5c_1x1_256to64, in_channels: 256, out_channels: 64, size: 35, kernel: 1, count: 3}
  - {name: mixed5c_1x1_256to48, in_channels: 256, out_channels: 48, size: 35, kernel: 1}
  - {name: mixed5d_1x1_288to64, in_channels: 288, out_channels: 64, size: 35, kernel: 1, count: 4}
  - {name: mixed5d_1x1_288to48, in_channels: 288, out_channels: 48, size: 35, kernel: 1}
  - {name: mixed6a_3x3s2_288to384, in_channels: 288, out_channels: 384, size: 35, kernel: 3, stride: 2, padding: VALID}
  - {name: mixed6a_3x3s2_96to96, in_channels: 96, out_channels: 96, size: 35, kernel: 3, stride: 2, padding: VALID}
  - {name: mixed6b_1x1_768to192, in_channels: 768, out_channels: 192, size: 17, kernel: 1, count: 12}
  - {name: mixed6b_1x1_768to128, in_channels: 768, out_channels: 128, size: 17, kernel: 1, count: 2}
  - {name: mixed6b_1x7_128to128, in_channels: 128, out_channels: 128, size: 17, kernel: [1, 7], count: 2}
  - {name: mixed6b_7x1_128to192, in_channels: 128, out_channels: 192, size: 17, kernel: [7, 1]}
  - {name: mixed6b_7x1_128to128, in_channels: 128, out_channels: 128, size: 17, kernel: [7, 1], count: 2}
  - {name: mixed6b_1x7_128to192, in_channels: 128, out_channels: 192, size: 17, kernel: [1, 7]}
  - {name: mixed6c_1x1_768to160, in_channels: 768, out_channels: 160, size: 17, kernel: 1, count: 4}
  - {name: mixed6c_1x7_160to160, in_channels: 160, out_channels: 160, size: 17, kernel: [1, 7], count: 4}
  - {name: mixed6c_7x1_160to192, in_channels: 160, out_channels: 192, size: 17, kernel: [7, 1], count: 2}
  - {name: mixed6c_7x1_160to160, in_channels: 160, out_channels: 160, size: 17, kernel: [7, 1], count: 4}
  - {name: mixed6c_1x7_160to192, in_channels: 160, out_channels: 192, size: 17, kernel: [1, 7], count: 2}
  - {name: mixed6e_1x7_192to192, in_channels: 192, out_channels: 192, size: 17, kernel: [1, 7], count: 4}
  - {name: mixed6e_7x1_192to192, in_channels: 192, out_channels: 192, size: 17, kernel: [7, 1], count: 4}
  - {name: mixed7a_3x3s2_192to320, in_channels: 192, out_channels: 320, size: 17, kernel: 3, stride: 2, padding: VALID}
  - {name: mixed7a_3x3s2_192to192, in_channels: 192, out_channels: 192, size: 17, kernel: 3, stride: 2, padding: VALID}
  - {name: mixed7b_1x1_1280to320, in_channels: 1280, out_channels: 320, size: 8, kernel: 1}
  - {name: mixed7b_1x1_1280to384, in_channels: 1280, out_channels: 384, size: 8, kernel: 1}
  - {name: mixed7b_1x3_384to384, in_channels: 384, out_channels: 384, size: 8, kernel: [1, 3], count: 4}
  - {name: mixed7b_3x1_384to384, in_channels: 384, out_channels: 384, size: 8, kernel: [3, 1], count: 4}
  - {name: mixed7b_1x1_1280to448, in_channels: 1280, out_channels: 448, size: 8, kernel: 1}
  - {name: mixed7b_3x3_448to384, in_channels: 448, out_channels: 384, size: 8, kernel: 3, count: 2}
  - {name: mixed7b_1x1_1280to192, in_channels: 1280, out_channels: 192, size: 8, kernel: 1}
  - {name: mixed7c_1x1_2048to320, in_channels: 2048, out_channels: 320, size: 8, kernel: 1}
  - {name: mixed7c_1x1_2048to384, in_channels: 2048, out_channels: 384, size: 8, kernel: 1}
  - {name: mixed7c_1x1_2048to448, in_channels: 2048, out_channels: 448, size: 8, kernel: 1}
  - {name: mixed7c_1x1_2048to192, in_channels: 2048, out_channels: 192, size: 8, kernel: 1}
