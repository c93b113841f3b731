device: auto  # auto, cpu or cuda
seed: 0

datasets:
  complete_journey:
    loader: complete_journey
    source: constraints.txt
