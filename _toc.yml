format: jb-book
root: book/intro
parts:
  - caption: How the methods work
    chapters:
      - file: notebooks/01-corpus
      - file: notebooks/02-vocabulary
      - file: notebooks/03-lda-bank
      - file: notebooks/04-ubm
      - file: notebooks/05-total-variability
      - file: notebooks/06-efr-wccn
      - file: notebooks/07-scoring
      - file: notebooks/08-compensation
      - file: notebooks/09-real-calls
  - caption: Were the papers right?
    chapters:
      - file: notebooks/10-tables
      - file: notebooks/11-verdicts
      - file: notebooks/12-gain
      - file: notebooks/13-collapse
  - caption: Beyond the papers
    chapters:
      - file: notebooks/14-few-labels
  - caption: User guide
    chapters:
      - file: book/guide
      - file: book/rerun
      - file: book/benchmarks
  - caption: Reference
    chapters:
      - file: book/errata
      - file: book/departures
      - file: book/map
      - file: book/api
      - file: book/references
