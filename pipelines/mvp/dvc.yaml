# The study on the ETNA authors' data, which `python run.py mvp` fetches before it forces these stages.
# They do not list the data, so `dvc status` stays clean on a machine that never fetched it.
stages:
  01_data_prep:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/01_data_prep.ipynb mvp
    deps:
      - notebooks/01_data_prep.ipynb
      - lib/shopperlens/common
      - lib/shopperlens/data
      - lib/shopperlens/study/stages
      - lib/shopperlens/study/datasets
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
      - notebooks/02_baselines.ipynb
      - results/mvp/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
    params:
      - fetched.mvp
      - device
      - seed
      - splits
      - baselines
      - contenders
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
      - notebooks/03_etna.ipynb
      - results/mvp/01_data_prep/metrics.json
      - results/mvp/02_baselines
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/etna
    params:
      - fetched.mvp
      - device
      - seed
      - splits
      - neural
      - neural_grid
      - etna
      - slow
    outs:
      - results/mvp/03_etna.ipynb: *kept
      - results/mvp/03_etna: *kept
      - figures/mvp/03_etna: *kept

  04_ablations:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/04_ablations.ipynb mvp
    deps:
      - notebooks/04_ablations.ipynb
      - results/mvp/01_data_prep/metrics.json
      - results/mvp/02_baselines
      - results/mvp/03_etna
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/etna
    params:
      - fetched.mvp
      - device
      - seed
      - splits
      - neural
      - neural_grid
      - ablations
      - slow
    outs:
      - results/mvp/04_ablations.ipynb: *kept
      - results/mvp/04_ablations: *kept
      - figures/mvp/04_ablations: *kept

  05_attention:
    wdir: ../..
    cmd: python -m shopperlens.study.stages.run notebooks/05_attention.ipynb mvp
    deps:
      - notebooks/05_attention.ipynb
      - results/mvp/01_data_prep/metrics.json
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/etna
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
      - notebooks/08_recommended_model.ipynb
      - results/mvp/01_data_prep/metrics.json
      - results/mvp/02_baselines
      - results/mvp/03_etna
      - lib/shopperlens/common
      - lib/shopperlens/data/tables
      - lib/shopperlens/study/stages
      - lib/shopperlens/demographics
      - lib/shopperlens/study/comparing
      - lib/shopperlens/study/recommended
    params:
      - fetched.mvp
      - device
      - seed
      - splits
      - contenders
      - recommended
      - slow
    outs:
      - results/mvp/08_recommended_model.ipynb: *kept
      - results/mvp/08_recommended_model: *kept
      - figures/mvp/08_recommended_model: *kept
