# Kinds of layer that the classic image classifiers lack. It is no network, so its total means
# little: read it layer by layer.
name: assorted
defaults: {activation: relu}
layers:
  # Speech: long thin inputs
  - {name: wave_stem, in_channels: 1, out_channels: 512, size: [1, 16000], kernel: [1, 10], stride: [1, 5], padding: VALID}
  - {name: wave_down, in_channels: 512, out_channels: 512, size: [1, 1599], kernel: [1, 3], stride: [1, 2], padding: VALID}
  - {name: mel_stem, in_channels: 80, out_channels: 384, size: [1, 3000], kernel: [1, 3]}
  - {name: vocoder_dilated, in_channels: 64, out_channels: 64, size: [1, 8192], kernel: [1, 7], dilation: [1, 3]}
  - {name: conformer_depthwise, in_channels: 256, out_channels: 256, groups: 256, size: [1, 750], kernel: [1, 31]}
  - {name: position_grouped, in_channels: 768, out_channels: 768, groups: 16, size: [1, 149], kernel: [1, 128], padding: [0, 64]}
  - {name: spectrogram_stem, in_channels: 1, out_channels: 32, size: [161, 700], kernel: [5, 20], stride: 2, padding: VALID}
  # Segmentation and restoration: large images, dilation, few outputs
  - {name: unet_stem, in_channels: 1, out_channels: 64, size: 572, kernel: 3, padding: VALID}
  - {name: unet_deep, in_channels: 512, out_channels: 256, size: 52, kernel: 3, padding: VALID}
  - {name: unet_head, in_channels: 64, out_channels: 2, size: 388, kernel: 1, activation: none}
  - {name: atrous_2, in_channels: 256, out_channels: 256, size: 65, kernel: 3, dilation: 2}
  - {name: atrous_12, in_channels: 960, out_channels: 256, size: 33, kernel: 3, dilation: 12}
  - {name: class_head, in_channels: 256, out_channels: 21, size: 129, kernel: 1, activation: none}
  - {name: megapixel_stem, in_channels: 3, out_channels: 32, size: 1024, kernel: 3, stride: 2, padding: 1}
  - {name: megapixel_body, in_channels: 16, out_channels: 16, size: 1024, kernel: 3}
  - {name: upscale_9x9, in_channels: 64, out_channels: 3, size: 192, kernel: 9, activation: none}
  - {name: hrnet_odd, in_channels: 18, out_channels: 18, size: [128, 96], kernel: 3}
  # Diffusion
  - {name: latent_in, in_channels: 4, out_channels: 320, size: 64, kernel: 3, batch: 2}
  - {name: latent_body, in_channels: 320, out_channels: 320, size: 64, kernel: 3, batch: 2}
  - {name: latent_deep, in_channels: 1280, out_channels: 1280, size: 8, kernel: 3, batch: 2}
  - {name: latent_out, in_channels: 320, out_channels: 4, size: 64, kernel: 3, batch: 2, activation: none}
  - {name: decoder_out, in_channels: 128, out_channels: 3, size: 256, kernel: 3, activation: none}
  # Vision transformers and their convolutional cousins
  - {name: patches_16, in_channels: 3, out_channels: 768, size: 224, kernel: 16, stride: 16, padding: VALID}
  - {name: patches_4, in_channels: 3, out_channels: 96, size: 224, kernel: 4, stride: 4, padding: VALID, batch: 4}
  - {name: merge_2x2, in_channels: 192, out_channels: 384, size: 28, kernel: 2, stride: 2, padding: VALID}
  - {name: depthwise_7x7, in_channels: 96, out_channels: 96, groups: 96, size: 56, kernel: 7}
  - {name: depthwise_7x7_small, in_channels: 384, out_channels: 384, groups: 384, size: 14, kernel: 7, batch: 8}
  - {name: depthwise_5x5_down, in_channels: 144, out_channels: 144, groups: 144, size: 56, kernel: 5, stride: 2, padding: 2}
  # Narrow groups, odd channel counts and batches
  - {name: groups_of_4, in_channels: 128, out_channels: 128, groups: 32, size: 56, kernel: 3}
  - {name: groups_of_8, in_channels: 256, out_channels: 256, groups: 32, size: 28, kernel: 3, batch: 4}
  - {name: groups_of_24, in_channels: 216, out_channels: 216, groups: 9, size: 28, kernel: 3}
  - {name: shuffle_odd, in_channels: 58, out_channels: 58, size: 28, kernel: 1, batch: 8}
  - {name: detector_head, in_channels: 256, out_channels: 255, size: 52, kernel: 1, activation: none}
  - {name: squeeze_excite, in_channels: 1152, out_channels: 48, size: 1, kernel: 1, batch: 32}
  - {name: tiny_images, in_channels: 256, out_channels: 256, size: 4, kernel: 3, batch: 32}
  - {name: digits_5x5, in_channels: 32, out_channels: 64, size: 14, kernel: 5, batch: 16}
