# The study on Ta-Feng, which `python run.py ta_feng` fetches before it forces these stages.
# They do not list the data, so `dvc status` stays clean on a machine that never fetched it.
stages:
  01_data_prep:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/01_data_prep.ipynb ta_feng
    deps:
      - notebooks/01_data_prep.ipynb
      - lib/shopperlens/common
      - lib/shopperlens/data
      - lib/shopperlens/study/stages
      - lib/shopperlens/study/datasets
    params:
      - fetched.ta_feng
    outs:
      - results/ta_feng/01_data_prep.ipynb: &kept {cache: false, persist: true}
      - results/ta_feng/01_data_prep: *kept
      - figures/ta_feng/01_data_prep: *kept

  06_ntf_rank:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/06_ntf_rank.ipynb ta_feng
    deps:
      - notebooks/06_ntf_rank.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/rhythms
      - lib/shopperlens/study/rhythms
    params:
      - fetched.ta_feng
      - device
      - seed
      - rank
    outs:
      - results/ta_feng/06_ntf_rank.ipynb: *kept
      - results/ta_feng/06_ntf_rank: *kept
      - figures/ta_feng/06_ntf_rank: *kept

  07_clusters:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/07_clusters.ipynb ta_feng
    deps:
      - notebooks/07_clusters.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - results/ta_feng/06_ntf_rank
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/rhythms
      - lib/shopperlens/study/rhythms
    params:
      - fetched.ta_feng
      - seed
      - rank.measure
      - rank.first_day
      - clusters
    outs:
      - results/ta_feng/07_clusters.ipynb: *kept
      - results/ta_feng/07_clusters: *kept
      - figures/ta_feng/07_clusters: *kept

  10_habits:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/10_habits.ipynb ta_feng
    deps:
      - notebooks/10_habits.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - results/ta_feng/06_ntf_rank
      - results/ta_feng/07_clusters
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/rhythms
      - lib/shopperlens/study/rhythms
    params:
      - fetched.ta_feng
      - seed
      - habits
    outs:
      - results/ta_feng/10_habits.ipynb: *kept
      - results/ta_feng/10_habits: *kept
      - figures/ta_feng/10_habits: *kept
