# A stage lists the modules that its notebook imports, which tests/test_pipeline.py checks. Only the
# first stage lists the readers: the others depend on its checksum of the clean tables.
# Results are kept in git, not in DVC's cache, and a failed stage leaves the earlier ones in place.
stages:
  01_data_prep:
    foreach: ${datasets}
    do:
      cmd: python -m shopperlens.study.stages.run notebooks/01_data_prep.ipynb ${key}
      deps:
        - notebooks/01_data_prep.ipynb
        - ${item.source}
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/data/reading/account.py
        - lib/shopperlens/data/reading/attributes.py
        - lib/shopperlens/data/reading/bands.py
        - lib/shopperlens/data/reading/cells.py
        - lib/shopperlens/data/reading/cleaning.py
        - lib/shopperlens/data/reading/columns.py
        - lib/shopperlens/data/complete_journey.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/data/customers.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/reading/dates.py
        - lib/shopperlens/data/reading/delimited.py
        - lib/shopperlens/data/tables/ids.py
        - lib/shopperlens/data/members.py
        - lib/shopperlens/study/datasets/mvp.py
        - lib/shopperlens/data/reading/names.py
        - lib/shopperlens/data/reading/numbers.py
        - lib/shopperlens/data/reading/orders.py
        - lib/shopperlens/study/datasets/overview.py
        - lib/shopperlens/data/receipts.py
        - lib/shopperlens/data/reading/sources.py
        - lib/shopperlens/data/reading/files.py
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
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/device.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/products.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/common/threads.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/tables/ids.py
        - lib/shopperlens/demographics/baselines
        - lib/shopperlens/demographics/baskets.py
        - lib/shopperlens/demographics/neural/batches.py
        - lib/shopperlens/study/comparing/experiments.py
        - lib/shopperlens/study/comparing/intervals.py
        - lib/shopperlens/demographics/labels.py
        - lib/shopperlens/demographics/metrics.py
        - lib/shopperlens/demographics/model.py
        - lib/shopperlens/demographics/neural/network.py
        - lib/shopperlens/demographics/neural/models.py
        - lib/shopperlens/study/comparing/plots.py
        - lib/shopperlens/study/comparing/protocol.py
        - lib/shopperlens/study/comparing/splits.py
        - lib/shopperlens/demographics/neural/training.py
        - lib/shopperlens/demographics/views.py
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - baselines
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
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/device.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/products.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/common/threads.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/tables/ids.py
        - lib/shopperlens/demographics/baskets.py
        - lib/shopperlens/demographics/neural/batches.py
        - lib/shopperlens/study/comparing/experiments.py
        - lib/shopperlens/study/comparing/intervals.py
        - lib/shopperlens/demographics/labels.py
        - lib/shopperlens/demographics/metrics.py
        - lib/shopperlens/demographics/model.py
        - lib/shopperlens/demographics/neural/network.py
        - lib/shopperlens/demographics/neural/models.py
        - lib/shopperlens/study/comparing/plots.py
        - lib/shopperlens/study/comparing/protocol.py
        - lib/shopperlens/study/etna/published.py
        - lib/shopperlens/study/etna/released.py
        - lib/shopperlens/study/comparing/splits.py
        - lib/shopperlens/demographics/neural/training.py
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - neural
        - neural_grid
        - etna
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
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/device.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/products.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/common/threads.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/tables/ids.py
        - lib/shopperlens/demographics/baskets.py
        - lib/shopperlens/demographics/neural/batches.py
        - lib/shopperlens/study/etna/claims.py
        - lib/shopperlens/study/comparing/experiments.py
        - lib/shopperlens/study/comparing/intervals.py
        - lib/shopperlens/demographics/labels.py
        - lib/shopperlens/demographics/metrics.py
        - lib/shopperlens/demographics/model.py
        - lib/shopperlens/demographics/neural/network.py
        - lib/shopperlens/demographics/neural/models.py
        - lib/shopperlens/study/comparing/plots.py
        - lib/shopperlens/study/comparing/protocol.py
        - lib/shopperlens/study/etna/published.py
        - lib/shopperlens/study/comparing/splits.py
        - lib/shopperlens/demographics/neural/training.py
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - neural
        - neural_grid
        - ablations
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
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/device.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/products.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/common/threads.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/tables/ids.py
        - lib/shopperlens/study/etna/attention.py
        - lib/shopperlens/demographics/baskets.py
        - lib/shopperlens/demographics/neural/batches.py
        - lib/shopperlens/study/comparing/experiments.py
        - lib/shopperlens/study/comparing/intervals.py
        - lib/shopperlens/demographics/labels.py
        - lib/shopperlens/demographics/metrics.py
        - lib/shopperlens/demographics/model.py
        - lib/shopperlens/demographics/neural/network.py
        - lib/shopperlens/demographics/neural/models.py
        - lib/shopperlens/study/comparing/plots.py
        - lib/shopperlens/study/etna/plots_attention.py
        - lib/shopperlens/study/comparing/protocol.py
        - lib/shopperlens/study/comparing/splits.py
        - lib/shopperlens/demographics/neural/training.py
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
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/device.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/products.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/common/threads.py
        - lib/shopperlens/data/reading/cells.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/reading/dates.py
        - lib/shopperlens/rhythms/components.py
        - lib/shopperlens/rhythms/factorisation/diagnostics.py
        - lib/shopperlens/rhythms/names.py
        - lib/shopperlens/rhythms/factorisation/nnls.py
        - lib/shopperlens/rhythms/factorisation/parafac.py
        - lib/shopperlens/rhythms/plots_rank.py
        - lib/shopperlens/rhythms/factorisation/rank.py
        - lib/shopperlens/rhythms/factorisation/sweep.py
        - lib/shopperlens/rhythms/tensor.py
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
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/common/threads.py
        - lib/shopperlens/data/reading/cells.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/reading/dates.py
        - lib/shopperlens/data/tables/ids.py
        - lib/shopperlens/rhythms/association.py
        - lib/shopperlens/rhythms/segmentation/clustering.py
        - lib/shopperlens/rhythms/components.py
        - lib/shopperlens/rhythms/names.py
        - lib/shopperlens/study/rhythms/paper_clusters.py
        - lib/shopperlens/rhythms/plots_segments.py
        - lib/shopperlens/rhythms/segmentation/segmenting.py
        - lib/shopperlens/rhythms/segmentation/segments.py
        - lib/shopperlens/rhythms/tensor.py
        - lib/shopperlens/rhythms/weekend.py
      params:
        - datasets.${key}
        - seed
        - rank.measure
        - rank.first_day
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
        - lib/shopperlens/common/archive.py
        - lib/shopperlens/common/device.py
        - lib/shopperlens/common/errors.py
        - lib/shopperlens/common/products.py
        - lib/shopperlens/common/prose.py
        - lib/shopperlens/study/stages/study.py
        - lib/shopperlens/common/style.py
        - lib/shopperlens/common/threads.py
        - lib/shopperlens/data/tables/counts.py
        - lib/shopperlens/study/datasets/entries.py
        - lib/shopperlens/data/tables/ids.py
        - lib/shopperlens/demographics/recommended/audience.py
        - lib/shopperlens/demographics/baselines/boosting.py
        - lib/shopperlens/demographics/baselines/linear.py
        - lib/shopperlens/demographics/baselines/popular.py
        - lib/shopperlens/demographics/baskets.py
        - lib/shopperlens/demographics/neural/batches.py
        - lib/shopperlens/demographics/recommended/blend.py
        - lib/shopperlens/study/recommended/contest.py
        - lib/shopperlens/study/recommended/diagnostics.py
        - lib/shopperlens/study/comparing/experiments.py
        - lib/shopperlens/demographics/recommended/explanations.py
        - lib/shopperlens/demographics/recommended/head.py
        - lib/shopperlens/study/comparing/intervals.py
        - lib/shopperlens/demographics/labels.py
        - lib/shopperlens/demographics/metrics.py
        - lib/shopperlens/demographics/model.py
        - lib/shopperlens/demographics/neural/network.py
        - lib/shopperlens/demographics/neural/models.py
        - lib/shopperlens/study/comparing/plots.py
        - lib/shopperlens/study/recommended/plots_diagnostics.py
        - lib/shopperlens/study/comparing/protocol.py
        - lib/shopperlens/demographics/recommended/model.py
        - lib/shopperlens/demographics/recommended/ridge.py
        - lib/shopperlens/demographics/recommended/scorer.py
        - lib/shopperlens/demographics/recommended/self_check.py
        - lib/shopperlens/study/comparing/splits.py
        - lib/shopperlens/demographics/neural/training.py
        - lib/shopperlens/demographics/views.py
        - lib/shopperlens/demographics/recommended/volume.py
      params:
        - datasets.${key}
        - device
        - seed
        - splits
        - recommended
      outs:
        - results/${key}/08_recommended_model.ipynb: *kept
        - results/${key}/08_recommended_model: *kept
        - figures/${key}/08_recommended_model: *kept

  09_report:
    cmd: python -m shopperlens.study.stages.run notebooks/09_report.ipynb complete_journey
    deps:
      - notebooks/09_report.ipynb
      - results/complete_journey/01_data_prep/metrics.json
      - lib/shopperlens/common/archive.py
      - lib/shopperlens/common/device.py
      - lib/shopperlens/common/errors.py
      - lib/shopperlens/common/products.py
      - lib/shopperlens/common/prose.py
      - lib/shopperlens/common/style.py
      - lib/shopperlens/common/threads.py
      - lib/shopperlens/data/reading/account.py
      - lib/shopperlens/data/tables/counts.py
      - lib/shopperlens/data/reading/dates.py
      - lib/shopperlens/data/tables/ids.py
      - lib/shopperlens/demographics/recommended/audience.py
      - lib/shopperlens/demographics/baskets.py
      - lib/shopperlens/demographics/recommended/blend.py
      - lib/shopperlens/demographics/recommended/explanations.py
      - lib/shopperlens/demographics/recommended/head.py
      - lib/shopperlens/demographics/labels.py
      - lib/shopperlens/demographics/metrics.py
      - lib/shopperlens/demographics/model.py
      - lib/shopperlens/demographics/recommended/model.py
      - lib/shopperlens/demographics/recommended/ridge.py
      - lib/shopperlens/demographics/recommended/scorer.py
      - lib/shopperlens/demographics/recommended/self_check.py
      - lib/shopperlens/demographics/views.py
      - lib/shopperlens/demographics/recommended/volume.py
      - lib/shopperlens/report/engines.py
      - lib/shopperlens/report/fitting.py
      - lib/shopperlens/report/inputs.py
      - lib/shopperlens/report/models.py
      - lib/shopperlens/report/page.html
      - lib/shopperlens/report/page/layout.py
      - lib/shopperlens/report/page/privacy.py
      - lib/shopperlens/report/page/sections.py
      - lib/shopperlens/report/table.py
      - lib/shopperlens/report/page/when.py
      - lib/shopperlens/report/page/who.py
      - lib/shopperlens/rhythms/association.py
      - lib/shopperlens/rhythms/segmentation/clustering.py
      - lib/shopperlens/rhythms/components.py
      - lib/shopperlens/rhythms/factorisation/diagnostics.py
      - lib/shopperlens/rhythms/names.py
      - lib/shopperlens/rhythms/factorisation/nnls.py
      - lib/shopperlens/rhythms/factorisation/parafac.py
      - lib/shopperlens/rhythms/plots_rank.py
      - lib/shopperlens/rhythms/factorisation/rank.py
      - lib/shopperlens/rhythms/segmentation/segmenting.py
      - lib/shopperlens/rhythms/segmentation/segments.py
      - lib/shopperlens/rhythms/factorisation/sweep.py
      - lib/shopperlens/rhythms/tensor.py
    outs:
      - results/complete_journey/09_report.ipynb: {cache: false, persist: true}
      - results/complete_journey/09_report/report.html: {cache: false, persist: true}

metrics:  # the headline ones; every stage keeps a metrics.json that `dvc metrics show FILE` prints
  - results/complete_journey/03_etna/metrics.json
  - results/complete_journey/06_ntf_rank/metrics.json
  - results/complete_journey/08_recommended_model/metrics.json
  - results/mvp/03_etna/metrics.json
  - results/mvp/08_recommended_model/metrics.json

plots:
  - figures/complete_journey
  - figures/mvp
