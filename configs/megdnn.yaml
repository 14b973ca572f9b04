# The shapes of MegDNN's Winograd benchmark. MegDNN divides by 2^30 where kbench divides by 10^9,
# so its GFLOPS read 6.9% lower for the same time.
name: megdnn
defaults: {batch: 1, kernel: 3, padding: 1}
layers:
  - name: grid
    sweep: {size: [56, 128, 256], in_channels: [8, 16, 32, 64], out_channels: [8, 16, 32, 64]}
  - {name: net_15_in512_out512, in_channels: 512, out_channels: 512, size: 15}
  - {name: net_15_in256_out512, in_channels: 256, out_channels: 512, size: 15}
  - {name: net_29_in256_out256, in_channels: 256, out_channels: 256, size: 29}
  - {name: net_29_in128_out256, in_channels: 128, out_channels: 256, size: 29}
  - {name: net_57_in128_out128, in_channels: 128, out_channels: 128, size: 57}
  - {name: net_57_in64_out128, in_channels: 64, out_channels: 128, size: 57}
  - {name: net_123_in64_out64, in_channels: 64, out_channels: 64, size: 123}
  - {name: net_123_in24_out64, in_channels: 24, out_channels: 64, size: 123}
  - {name: net_224_in24_out24, in_channels: 24, out_channels: 24, size: 224}
  - {name: net_56_in64_out64, in_channels: 64, out_channels: 64, size: 56}
  - {name: net_28_in128_out128, in_channels: 128, out_channels: 128, size: 28}
  - {name: net_14_in256_out256, in_channels: 256, out_channels: 256, size: 14}
  - {name: net_7_in512_out512, in_channels: 512, out_channels: 512, size: 7}
