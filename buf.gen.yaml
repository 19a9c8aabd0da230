version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=internal/dev/tools/go.mod, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
  - local: [go, run, -C, internal/dev/tools, ./apidoc]
    out: docs
    strategy: all
