# yaml-language-server: $schema=../configs/experiment.schema.json
description: Are the people of larger countries richer or poorer?
notes: |
  The World Bank lists regions and income groups, such as *World* and *High income*, among its
  countries. The first step removes them, so that nobody is counted twice.
data: world_economy
id: Country
steps:
  - filter:
      name: countries
      where: >
        Code not in [
          'AFE', 'AFW', 'ARB', 'CEB', 'CSS', 'EAP', 'EAR', 'EAS', 'ECA', 'ECS', 'EMU', 'EUU', 'FCS',
          'HIC', 'HPC', 'IBD', 'IBT', 'IDA', 'IDB', 'IDX', 'INX', 'LAC', 'LCN', 'LDC', 'LIC', 'LMC',
          'LMY', 'LTE', 'MEA', 'MIC', 'MNA', 'NAC', 'OED', 'OSS', 'PRE', 'PSS', 'PST', 'SAS', 'SSA',
          'SSF', 'SST', 'TEA', 'TEC', 'TLA', 'TMN', 'TSA', 'TSS', 'UMC', 'WLD']
  - filter: {name: years, where: 2008 <= Year <= 2017 and GDP > 0 and Population > 0}
  - derive: {columns: {GDP per head: GDP / Population}}
  - aggregate: {by: Country, columns: {Population: mean, GDP per head: mean}}
  - derive:                             # both span many powers of ten
      name: logarithms
      columns:
        log10 of population: log10(Population)
        log10 of GDP per head: log10(`GDP per head`)
  - trends: {columns: [log10 of population, log10 of GDP per head]}
