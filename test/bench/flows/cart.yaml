# Steppers and switches that change little, and an alert that removes a line.
appId: dev.tapfleet.shop
---
- launchApp
- tapOn:
    id: tab-catalog
- tapOn:
    id: product-3
- tapOn: Add to cart
- tapOn:
    id: BackButton
- tapOn:
    id: product-5
- tapOn: Add to cart
- tapOn:
    id: tab-cart
- tapOn:
    id: increment-3
- assertVisible: "Quantity: 2"
- tapOn:
    id: increment-3
- assertVisible: "Quantity: 3"
- tapOn:
    id: gift-wrap
- tapOn:
    id: remove-5
- assertVisible: Remove Amber Vase?
- tapOn: Remove item
- assertNotVisible: Amber Vase, M
- tapOn:
    id: express
- tapOn: Check out
- assertVisible: "Items: 3"
- assertVisible: Arrives tomorrow
