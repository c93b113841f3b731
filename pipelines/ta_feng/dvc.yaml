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

  02_baselines:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/02_baselines.ipynb ta_feng
    deps:
      - notebooks/02_baselines.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
    params:
      - fetched.ta_feng
      - device
      - seed
      - splits
      - baselines
      - contenders
      - neural
      - neural_grid
    outs:
      - results/ta_feng/02_baselines.ipynb: *kept
      - results/ta_feng/02_baselines: *kept
      - figures/ta_feng/02_baselines: *kept

  03_etna:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/03_etna.ipynb ta_feng
    deps:
      - notebooks/03_etna.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - results/ta_feng/02_baselines
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/etna
    params:
      - fetched.ta_feng
      - device
      - seed
      - splits
      - neural
      - neural_grid
      - etna
      - slow
    outs:
      - results/ta_feng/03_etna.ipynb: *kept
      - results/ta_feng/03_etna: *kept
      - figures/ta_feng/03_etna: *kept

  04_ablations:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/04_ablations.ipynb ta_feng
    deps:
      - notebooks/04_ablations.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - results/ta_feng/02_baselines
      - results/ta_feng/03_etna
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/etna
    params:
      - fetched.ta_feng
      - device
      - seed
      - splits
      - neural
      - neural_grid
      - ablations
      - slow
    outs:
      - results/ta_feng/04_ablations.ipynb: *kept
      - results/ta_feng/04_ablations: *kept
      - figures/ta_feng/04_ablations: *kept

  05_attention:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/05_attention.ipynb ta_feng
    deps:
      - notebooks/05_attention.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/etna
    params:
      - fetched.ta_feng
      - device
      - seed
      - splits
      - neural
      - attention
    outs:
      - results/ta_feng/05_attention.ipynb: *kept
      - results/ta_feng/05_attention: *kept
      - figures/ta_feng/05_attention: *kept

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
      - rank
      - clusters
    outs:
      - results/ta_feng/07_clusters.ipynb: *kept
      - results/ta_feng/07_clusters: *kept
      - figures/ta_feng/07_clusters: *kept

  08_recommended_model:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/08_recommended_model.ipynb ta_feng
    deps:
      - notebooks/08_recommended_model.ipynb
      - results/ta_feng/01_data_prep/metrics.json
      - results/ta_feng/02_baselines
      - results/ta_feng/03_etna
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/recommended
    params:
      - fetched.ta_feng
      - device
      - seed
      - splits
      - contenders
      - recommended
      - slow
    outs:
      - results/ta_feng/08_recommended_model.ipynb: *kept
      - results/ta_feng/08_recommended_model: *kept
      - figures/ta_feng/08_recommended_model: *kept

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
