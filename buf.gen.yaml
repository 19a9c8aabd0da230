version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=internal/dev/tools/go.mod, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=internal/dev/tools/go.mod, protoc-gen-grpc-gateway]
    out: client/internal/web/gateway
    opt: [paths=source_relative, standalone=true, generate_unbound_methods=true]
  - local: [go, run, -C, internal/dev/tools, ./apidoc]
    out: docs
    strategy: all
