"""The pretrained transformer under every model: in int8 on a CPU, or in torch."""
