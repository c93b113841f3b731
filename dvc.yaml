# A stage depends on its notebook and on the library's folders that it uses. Only the first lists
# the readers and the data sets: the others depend on its checksum of the clean tables.
# Results are kept in git, not in DVC's cache, and a failed stage leaves the earlier ones in place.
stages:
  01_data_prep:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/01_data_prep.ipynb ${key}
      deps:
        - notebooks/01_data_prep.ipynb
        - ${item.source}
        - lib/shopperlens/common
        - lib/shopperlens/data
        - lib/shopperlens/study/stages
        - lib/shopperlens/study/datasets
      params:
        - datasets.${key}
      outs:
        - results/${key}/01_data_prep.ipynb: &kept {cache: false, persist: true}
        - results/${key}/01_data_prep: *kept
        - figures/${key}/01_data_prep: *kept

  02_baselines:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/02_baselines.ipynb ${key}
      deps:
        - notebooks/02_baselines.ipynb
        - results/${key}/01_data_prep/metrics.json
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/demographics
        - lib/shopperlens/study/comparing
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - baselines
        - contenders
        - neural
        - neural_grid
      outs:
        - results/${key}/02_baselines.ipynb: *kept
        - results/${key}/02_baselines: *kept
        - figures/${key}/02_baselines: *kept

  03_etna:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/03_etna.ipynb ${key}
      deps:
        - notebooks/03_etna.ipynb
        - results/${key}/01_data_prep/metrics.json
        - results/${key}/02_baselines
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/demographics
        - lib/shopperlens/study/comparing
        - lib/shopperlens/study/etna
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - neural
        - neural_grid
        - etna
        - slow
      outs:
        - results/${key}/03_etna.ipynb: *kept
        - results/${key}/03_etna: *kept
        - figures/${key}/03_etna: *kept

  04_ablations:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/04_ablations.ipynb ${key}
      deps:
        - notebooks/04_ablations.ipynb
        - results/${key}/01_data_prep/metrics.json
        - results/${key}/02_baselines
        - results/${key}/03_etna
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/demographics
        - lib/shopperlens/study/comparing
        - lib/shopperlens/study/etna
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - neural
        - neural_grid
        - ablations
        - slow
      outs:
        - results/${key}/04_ablations.ipynb: *kept
        - results/${key}/04_ablations: *kept
        - figures/${key}/04_ablations: *kept

  05_attention:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/05_attention.ipynb ${key}
      deps:
        - notebooks/05_attention.ipynb
        - results/${key}/01_data_prep/metrics.json
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/demographics
        - lib/shopperlens/study/comparing
        - lib/shopperlens/study/etna
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - neural
        - attention
      outs:
        - results/${key}/05_attention.ipynb: *kept
        - results/${key}/05_attention: *kept
        - figures/${key}/05_attention: *kept

  06_ntf_rank:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/06_ntf_rank.ipynb ${key}
      deps:
        - notebooks/06_ntf_rank.ipynb
        - results/${key}/01_data_prep/metrics.json
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/rhythms
        - lib/shopperlens/study/rhythms
      params:
        - datasets.${key}
        - device
        - seed
        - rank
      outs:
        - results/${key}/06_ntf_rank.ipynb: *kept
        - results/${key}/06_ntf_rank: *kept
        - figures/${key}/06_ntf_rank: *kept

  07_clusters:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/07_clusters.ipynb ${key}
      deps:
        - notebooks/07_clusters.ipynb
        - results/${key}/01_data_prep/metrics.json
        - results/${key}/06_ntf_rank
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/rhythms
        - lib/shopperlens/study/rhythms
      params:
        - datasets.${key}
        - seed
        - rank
        - clusters
      outs:
        - results/${key}/07_clusters.ipynb: *kept
        - results/${key}/07_clusters: *kept
        - figures/${key}/07_clusters: *kept

  08_recommended_model:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/08_recommended_model.ipynb ${key}
      deps:
        - notebooks/08_recommended_model.ipynb
        - results/${key}/01_data_prep/metrics.json
        - results/${key}/02_baselines
        - results/${key}/03_etna
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/demographics
        - lib/shopperlens/study/comparing
        - lib/shopperlens/study/recommended
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - contenders
        - recommended
        - slow
      outs:
        - results/${key}/08_recommended_model.ipynb: *kept
        - results/${key}/08_recommended_model: *kept
        - figures/${key}/08_recommended_model: *kept

  09_report:
    cmd: python -m shopperlens.study.stages.run notebooks/09_report.ipynb complete_journey
    deps:
      - notebooks/09_report.ipynb
      - results/complete_journey/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/rhythms
      - lib/shopperlens/report
    params:
      - device
      - seed
    outs:
      - results/complete_journey/09_report.ipynb: *kept
      - results/complete_journey/09_report: *kept
      - figures/complete_journey/09_report: *kept

  10_habits:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/10_habits.ipynb ${key}
      deps:
        - notebooks/10_habits.ipynb
        - results/${key}/01_data_prep/metrics.json
        - results/${key}/06_ntf_rank
        - results/${key}/07_clusters
        - lib/shopperlens/common
        - lib/shopperlens/data/tables
        - lib/shopperlens/study/stages
        - lib/shopperlens/rhythms
        - lib/shopperlens/study/rhythms
      params:
        - datasets.${key}
        - seed
        - habits
      outs:
        - results/${key}/10_habits.ipynb: *kept
        - results/${key}/10_habits: *kept
        - figures/${key}/10_habits: *kept

  12_how_etna_works:
    cmd: python -m shopperlens.study.stages.run notebooks/12_how_etna_works.ipynb complete_journey
    deps:
      - notebooks/12_how_etna_works.ipynb
      - results/complete_journey/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/lessons
    params:
      - seed
    outs:
      - results/complete_journey/12_how_etna_works.ipynb: *kept
      - figures/complete_journey/12_how_etna_works: *kept

  13_how_the_tensor_works:
    cmd: python -m shopperlens.study.stages.run notebooks/13_how_the_tensor_works.ipynb complete_journey
    deps:
      - notebooks/13_how_the_tensor_works.ipynb
      - results/complete_journey/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/rhythms
      - lib/shopperlens/study/lessons
    params:
      - seed
    outs:
      - results/complete_journey/13_how_the_tensor_works.ipynb: *kept
      - figures/complete_journey/13_how_the_tensor_works: *kept

metrics:  # the headline ones; most stages keep a metrics.json that `dvc metrics show FILE` prints
  - results/complete_journey/03_etna/metrics.json
  - results/complete_journey/06_ntf_rank/metrics.json
  - results/complete_journey/08_recommended_model/metrics.json
  - results/complete_journey/10_habits/metrics.json
  - results/ta_feng/10_habits/metrics.json
  - results/mvp/03_etna/metrics.json
  - results/mvp/08_recommended_model/metrics.json

plots:
  - figures/complete_journey
  - figures/mvp
  - figures/ta_feng
