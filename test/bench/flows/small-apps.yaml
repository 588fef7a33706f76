# Two apps with small screens: a refused sign-in, a good one, and a row far down a list.
appId: dev.tapfleet.signin
---
- launchApp
- tapOn:
    id: submit
- assertVisible: Wrong email or password
- tapOn:
    id: email
- inputText: grace@example.com
- tapOn:
    id: password
- inputText: correct-horse
- tapOn:
    id: submit
- assertVisible: Signed in as grace@example.com
- assertNotVisible: Wrong email or password
- launchApp: dev.tapfleet.list
- assertVisible: Row 1
- scrollUntilVisible:
    element: Row 38
- tapOn: Row 38
- assertVisible: Details for Row 38
