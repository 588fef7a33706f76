# Pass -e TAPS=5 to count further.
appId: dev.tapfleet.counter
name: Count taps
env:
  TAPS: ${TAPS || 3}
---
- launchApp
- repeat:
    times: ${TAPS}
    commands:
      - tapOn: Add one
- copyTextFrom:
    id: count
- assertTrue: ${maestro.copiedText.endsWith(" " + TAPS)}
