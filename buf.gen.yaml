version: v2
inputs:
  - directory: proto
  # The standard services, from the gRPC project's own packages.
  - directory: node_modules/grpc-health-check/proto
  - directory: node_modules/@grpc/reflection/build/proto
    paths:
      - node_modules/@grpc/reflection/build/proto/grpc/reflection/v1
plugins:
  - local: protoc-gen-es
    out: gen
    opt:
      - target=ts
      - import_extension=js
