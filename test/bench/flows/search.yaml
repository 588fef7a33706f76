# Two searches, then the page whose spinner never stops.
appId: dev.tapfleet.shop
---
- launchApp
- tapOn:
    id: tab-search
- tapOn:
    id: search-field
- inputText: kettle
- pressKey: Enter
- assertVisible: 12 results
- tapOn: Clear search
- assertVisible: Popular
- tapOn:
    id: search-field
- inputText: jade va
- pressKey: Enter
- assertVisible: 1 result
- tapOn: Jade Vase
- tapOn: Add to cart
- tapOn:
    id: tab-account
- tapOn: Track order
- assertVisible: On its way
- tapOn:
    id: refresh
- assertVisible: "Refreshes: 1"
- tapOn:
    id: delivery-updates
