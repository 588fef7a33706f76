appId: dev.tapfleet.list
name: Open a row far down a list
---
- launchApp
- scrollUntilVisible:
    element: Row 40
- tapOn: Row 40
- assertVisible: Details for Row 40
- tapOn: Back
- assertNotVisible: Details for .*
