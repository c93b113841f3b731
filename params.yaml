device: auto  # auto, cpu or cuda
seed: 0

datasets:
  complete_journey:
    loader: complete_journey
    source: constraints.txt

rank:
  measure: lines  # lines, visits, quantity or amount
  first_day: Monday
  max_rank: 6
  restarts: 20
  bootstraps: 100
  paper_rank: 3  # the rank at which the paper reads its components
  fixed: null  # a rank to use in place of choose_rank's

clusters:
  max_k: 10
  paper_k: 5
  top: 0.1  # the share of customers who represent a rhythm
  k: null  # a number of segments to use in place of the rule's
