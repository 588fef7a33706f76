# A popover, a list sorted anew, and a share sheet from another process.
appId: dev.tapfleet.shop
---
- launchApp
- tapOn:
    id: tab-catalog
- tapOn: Sort
- tapOn: Lowest price
- assertNotVisible: Highest price
- tapOn:
    id: product-13
- assertVisible: Azure Chair
- tapOn: Share
- assertVisible: Share Azure Chair
- tapOn: Mail
- assertNotVisible: Share Azure Chair
- tapOn: Small
- tapOn: Add to cart
- assertVisible: "In your cart: 1"
- tapOn:
    id: BackButton
- tapOn:
    id: tab-cart
- assertVisible: Azure Chair, S
