appId: dev.tapfleet.lab
name: Answer a permission alert
---
- launchApp
- tapOn: Ask permission
- runFlow:
    when:
      visible: .*Would Like to Send You Notifications
    commands:
      - tapOn: Allow
- assertVisible: "Last event: permission:Allow"
