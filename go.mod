module github.com/perceptron/perceptron

go 1.26.0

require (
	github.com/spf13/cobra v1.10.2
	golang.org/x/sys v0.51.0
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260817212433-ac3dfec99bb1
	google.golang.org/grpc v1.85.0
	google.golang.org/protobuf v1.36.12
)

require (
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/spf13/pflag v1.0.9 // indirect
	golang.org/x/net v0.60.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

tool google.golang.org/protobuf/cmd/protoc-gen-go
