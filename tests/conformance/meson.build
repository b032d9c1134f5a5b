test('cts runner', python, args: files('runner.py'), suite: 'conformance')
