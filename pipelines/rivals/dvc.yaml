# Today's sequence models, which `python run.py rivals` runs on all three data sets.
stages:
  11_rivals:
    foreach: [complete_journey, mvp, ta_feng]
    do:
      wdir: ../..
      cmd: python -m shopperlens.study.stages.run notebooks/11_rivals.ipynb ${item}
      deps:
        - notebooks/11_rivals.ipynb
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/demographics
        - lib/shopperlens/study/comparing
        - lib/shopperlens/study/rivals
      params:
        - device
        - seed
        - splits
        - baselines
        - neural
        - neural_grid
        - rivals
        - datasets.complete_journey
        - fetched.ta_feng.settings.rivals
      outs:
        - results/${item}/11_rivals.ipynb: &kept {cache: false, persist: true}
        - results/${item}/11_rivals: *kept
        - figures/${item}/11_rivals: *kept
