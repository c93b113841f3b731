device: auto  # auto, cpu or cuda
seed: 0
workers: 8  # at most this many processes fit for a notebook, and never more than cores; 0.6 GB each

# `dvc repro` runs the study on every entry here. docs/study.md shows how to add your own.
datasets:
  complete_journey:
    loader: complete_journey
    source: constraints.txt  # what DVC watches: this file locks the package that holds the data
    paper_item: type  # the column that the papers' models take as items
    settings:  # to shorten the wait; MVP, the paper's own data, has none of these
      splits: {observed: [0.1, 0.5, 0.9]}  # the shares that the paper's tables have
      slow: {repeats: 1, masks: 3}
      neural_grid: {learning_rate: [0.003, 0.01]}  # at 0.001, so few customers take many epochs

# Data that must be fetched first has a pipeline of its own: `python run.py mvp`, or `ta_feng`.
fetched:
  mvp:
    loader: mvp
    source: data/mvp
  ta_feng:
    loader: ta_feng
    source: data/ta_feng
    paper_item: subclass
    settings:  # the new-user task alone, to fit in half an hour on two cores
      splits: {repeats: 1, observed: []}
      etna: {curve: [0.25, 1.0]}
      attention: {seeds: 5}
      recommended:
        curve: [0.125, 0.25, 0.5, 1.0]
        logistic: {weighting: [log, tf-idf], C: [0.1, 0.3, 1]}
        boosting: null
      rivals:
        models:
          GRU: {learning_rate: [0.0015, 0.005]}
          Transformer: {learning_rate: [0.0015, 0.005]}

splits:
  folds: 5
  repeats: 2
  observed: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  masks: 10

# Changes to `splits` for the slowest fits: the released code's models, and Boosting.
slow: {}

# A line a baseline: its class, and the settings to tune over. Each of these gets six tries.
baselines:
  POP: {}
  SVD: {weighting: [counts], C: [0.3, 1, 4, 16, 64, 256]}
  SVD, reweighted: {weighting: [log, tf-idf], C: [0.3, 1, 4]}
  Logistic: {weighting: [log, tf-idf], C: [0.3, 1, 4]}

# Your own models, in the same form. They get a row in every table, and no verdict.
contenders: {}

neural:  # the paper's settings; it gives no patience or limit on epochs
  dimension: 100
  batch_size: 64
  learning_rate: 0.001
  weight_decay: 0.00001
  stop_on: wF1
  patience: 15
  max_epochs: 300

neural_grid:
  learning_rate: [0.001, 0.01]
  weight_decay: [0.00001, 0.0001, 0.001]
  stop_on: [log loss]
  patience: [10]

etna:
  curve: [0.125, 0.25, 0.5, 1.0]  # shares of the training customers

ablations:
  observed: [0.1, 0.5, 0.9]

attention:
  seeds: 10
  top: 20
  min_share: 0.02  # of the customers, who must have bought an item for it to be shown
  removed: 0.2  # share of a history

recommended:
  curve: [0.0625, 0.125, 0.25, 0.5, 1.0]
  logistic: {weighting: [log, tf-idf], C: [0.3, 1, 4]}
  boosting: {leaves: [4, 12]}

rivals:  # `python run.py rivals`
  length: 300  # of the histories that the first two read
  models:
    GRU: {learning_rate: [0.0015, 0.005], dropout: [0.2, 0.5]}
    Transformer: {learning_rate: [0.0015, 0.005], dropout: [0.2, 0.5]}
  coles: {steps: 1200, width: 128, longest: 60}
  C: [0.3, 1, 3, 10, 30, 100]

rank:
  measure: lines  # lines, visits, quantity or amount
  first_day: Monday
  max_rank: 7
  restarts: 20
  bootstraps: 100
  paper_rank: 3  # the rank at which the paper reads its components
  fixed: null  # a rank to use in place of choose_rank's

clusters:
  max_k: 10
  paper_k: 5
  top: 0.1  # the share of customers who represent a rhythm
  k: null  # a number of segments to use in place of the rule's

habits:
  later: 0.25  # the share of the days, at the end, on which every model is scored
  ranks: [2, 3, 6]  # of the rival factorisations, which are each given their best in hindsight
