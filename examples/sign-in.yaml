appId: dev.tapfleet.signin
name: Sign in
tags: [smoke]
---
- launchApp
- tapOn:
    id: email
- inputText: ada@example.com
- tapOn:
    id: password
- inputText: correct-horse
- tapOn: Sign in
- assertVisible: Signed in as ada@example.com
- takeScreenshot: signed-in
