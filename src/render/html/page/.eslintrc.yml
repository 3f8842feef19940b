root: true
extends: eslint:recommended
env: { browser: true, es2020: true }
parserOptions: { ecmaVersion: 2020, ecmaFeatures: { impliedStrict: true } }
rules:
  # The files are joined into one script, so it is tsc that knows which names exist.
  no-undef: off
  no-unused-vars: [error, { vars: local }]
  # Names and source text must stay text.
  no-restricted-properties: [error, { property: innerHTML }, { property: outerHTML }, { property: insertAdjacentHTML }]
  eqeqeq: error
  indent: [error, tab]
  max-len: [error, { code: 120, tabWidth: 4 }]
  prefer-const: error
  quotes: [error, double]
  semi: error
