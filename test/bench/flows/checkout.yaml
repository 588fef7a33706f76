# An alert, a form with a number pad, and an answer that takes a while.
appId: dev.tapfleet.shop
---
- launchApp
- assertVisible:
    id: offer
- tapOn:
    id: featured-2
- tapOn: Add to cart
- tapOn:
    id: tab-cart
- tapOn:
    id: remove-2
- assertVisible: Remove Amber Mug?
- tapOn: Keep
- tapOn: Check out
- tapOn:
    id: name
- inputText: Ada Lovelace
- tapOn:
    id: email
- inputText: ada@example.com
- tapOn:
    id: phone
- inputText: "5551234567"
- tapOn:
    id: card
- inputText: "4242424242424242"
- tapOn:
    id: code
- inputText: "314"
- tapOn: Done
- tapOn:
    id: pay
- assertVisible: Order placed
