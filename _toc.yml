format: jb-book
root: book/index
parts:
  - chapters:
      - file: book/preface
  - caption: I. Geometry
    numbered: 1
    chapters:
      - file: book/01-correlation
      - file: book/02-projections
      - file: book/03-least-squares
      - file: book/04-one-coefficient
      - file: book/05-singular-values
  - caption: II. Regularization
    numbered: 1
    chapters:
      - file: book/06-unstable-weights
      - file: book/07-regularization
      - file: book/08-choosing-the-penalty
  - caption: III. Time series
    numbered: 1
    chapters:
      - file: book/09-linear-filters
      - file: book/10-other-remedies
      - file: book/11-smooth-priors
      - file: book/12-honest-intervals
      - file: book/13-several-inputs
  - caption: IV. Interpretation
    numbered: 1
    chapters:
      - file: book/14-which-columns-to-keep
      - file: book/15-sharing-the-credit
  - caption: V. Practice
    numbered: 1
    chapters:
      - file: book/16-case-studies
      - file: book/17-your-own-data
  - caption: Appendices
    chapters:
      - file: book/notation
      - file: book/glossary
      - file: book/alpha-conventions
      - file: book/api
      - file: book/accuracy-and-speed
      - file: book/data
      - file: book/bibliography
      - file: book/concepts
