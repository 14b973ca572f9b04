"""Find the fastest convolution algorithm for your layers on your device."""

__version__ = "0.1.0"
