id: bank
description: A few ways to ask a bank for things. The built-in rules miss some.
utterances:
  - {text: "What is my balance?", expected_intent: balance_inquiry}
  - {text: "How much did I keep in savings?", expected_intent: balance_inquiry}
  - {text: "Am I overdrawn?", expected_intent: balance_inquiry}
  - {text: "Transfer forty pounds to my sister", expected_intent: transfer_funds}
  - {text: "I would like to send some money abroad", expected_intent: transfer_funds}
  - {text: "There is a problem with my card", expected_intent: support_request}
  - {text: "Can I speak to an agent?", expected_intent: support_request}
  - {text: "Please cancel my overdraft", expected_intent: cancel_service}
  - {text: "I want to end my plan", expected_intent: cancel_service}
  - {text: "Good morning", expected_intent: greeting}
