# The study on the ETNA authors' data, which `python run.py mvp` fetches before it forces these stages.
# They list neither the data nor the notebooks, whose stored outputs follow Complete Journey, so
# `dvc status` stays clean on a machine that has never fetched it.
stages:
  01_data_prep:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/01_data_prep.ipynb mvp
    deps:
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
      - fetched.mvp
    outs:
      - results/mvp/01_data_prep.ipynb: &kept {cache: false, persist: true}
      - results/mvp/01_data_prep: *kept
      - figures/mvp/01_data_prep: *kept

  02_baselines:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/02_baselines.ipynb mvp
    deps:
      - results/mvp/01_data_prep/metrics.json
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
      - fetched.mvp
      - device
      - seed
      - splits
      - baselines
      - neural
      - neural_grid
    outs:
      - results/mvp/02_baselines.ipynb: *kept
      - results/mvp/02_baselines: *kept
      - figures/mvp/02_baselines: *kept

  03_etna:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/03_etna.ipynb mvp
    deps:
      - results/mvp/01_data_prep/metrics.json
      - results/mvp/02_baselines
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
      - fetched.mvp
      - device
      - seed
      - splits
      - neural
      - neural_grid
      - etna
    outs:
      - results/mvp/03_etna.ipynb: *kept
      - results/mvp/03_etna: *kept
      - figures/mvp/03_etna: *kept

  04_ablations:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/04_ablations.ipynb mvp
    deps:
      - results/mvp/01_data_prep/metrics.json
      - results/mvp/02_baselines
      - results/mvp/03_etna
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
      - fetched.mvp
      - device
      - seed
      - splits
      - neural
      - neural_grid
      - ablations
    outs:
      - results/mvp/04_ablations.ipynb: *kept
      - results/mvp/04_ablations: *kept
      - figures/mvp/04_ablations: *kept

  05_attention:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/05_attention.ipynb mvp
    deps:
      - results/mvp/01_data_prep/metrics.json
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
      - fetched.mvp
      - device
      - seed
      - splits
      - neural
      - attention
    outs:
      - results/mvp/05_attention.ipynb: *kept
      - results/mvp/05_attention: *kept
      - figures/mvp/05_attention: *kept

  08_recommended_model:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/08_recommended_model.ipynb mvp
    deps:
      - results/mvp/01_data_prep/metrics.json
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
      - fetched.mvp
      - device
      - seed
      - splits
      - recommended
    outs:
      - results/mvp/08_recommended_model.ipynb: *kept
      - results/mvp/08_recommended_model: *kept
      - figures/mvp/08_recommended_model: *kept
