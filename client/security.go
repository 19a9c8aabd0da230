package client

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// ErrTokenInTheClear is returned by [New] for a token without TLS, unless the address is loopback.
var ErrTokenInTheClear = errors.New("a token is never sent in the clear beyond loopback; use TLS")

func (o *options) security(address string) ([]grpc.DialOption, error) {
	// gRPC would fail each call as INTERNAL, which looks like a lost replica.
	if strings.ContainsFunc(o.token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, status.Error(codes.InvalidArgument, "the token has a character that is not printable ASCII")
	}
	if o.tls != nil {
		return []grpc.DialOption{grpc.WithTransportCredentials(credentials.NewTLS(o.tls))}, nil
	}
	plain := []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}
	if o.token == "" {
		return plain, nil
	}
	if !isLoopback(address) && !strings.HasPrefix(address, "localhost:") {
		return nil, ErrTokenInTheClear
	}
	// A dialer of its own also keeps out any proxy, and whatever else "localhost" may resolve to.
	return append(plain, grpc.WithContextDialer(func(ctx context.Context, resolved string) (net.Conn, error) {
		if !isLoopback(resolved) {
			return nil, ErrTokenInTheClear
		}
		return new(net.Dialer).DialContext(ctx, "tcp", resolved)
	})), nil
}

func isLoopback(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err == nil && parsed.Addr().IsLoopback()
}
