steps:
  - {id: ship, prompt: echo step}
  - {id: broken, run: 'false'}
