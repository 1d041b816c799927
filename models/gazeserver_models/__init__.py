"""The TimeGazer networks: ONNX weights for serving, and (extra `train`) the code that trains them."""
