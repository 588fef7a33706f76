# Late content, a long table, and two products.
appId: dev.tapfleet.shop
---
- launchApp
- assertVisible: Welcome back
- tapOn:
    id: offer
- assertVisible: Discount applied
- tapOn: Browse all
- assertVisible:
    id: product-1
- scrollUntilVisible:
    element:
      id: product-24
- tapOn:
    id: product-24
- assertVisible: In stock
- tapOn: Large
- tapOn: Add to cart
- assertVisible: "In your cart: 1"
- tapOn:
    id: BackButton
- scrollUntilVisible:
    element:
      id: product-41
- tapOn:
    id: product-41
- tapOn: Add to cart
- tapOn:
    id: tab-cart
- assertVisible: Coral Clock, L
- assertVisible: Indigo Lamp, M
- assertNotVisible: Your cart is empty
