package web

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/perceptron/perceptron/internal/access"
)

// guard refuses the pages of other sites. On loopback it also refuses a foreign name, which such a page could have
// pointed at this machine.
func guard(onLoopback bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case onLoopback && !namesLoopback(r.Host):
			refuse(w, http.StatusForbidden, codes.PermissionDenied, "the Host header must name localhost or a loopback address")
		case isForeign(r):
			refuse(w, http.StatusForbidden, codes.PermissionDenied, "another site's page may not call this server")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func namesLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// isForeign reports whether a request comes from another site's page, and is more than a link that a user has followed.
func isForeign(r *http.Request) bool {
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	asPost := *r
	asPost.Method = http.MethodPost // The check lets every GET and OPTIONS through.
	return new(http.CrossOriginProtection).Check(&asPost) != nil
}

// calls admits the requests that do work: those that are posted with the token, if there is one.
func calls(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case token != "" && (!strings.EqualFold(scheme, "bearer") || !access.Matches(given, token)):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, codes.Unauthenticated, "the bearer token is missing or wrong")
		case r.Method != http.MethodPost:
			w.Header().Set("Allow", http.MethodPost)
			refuse(w, http.StatusMethodNotAllowed, codes.Unimplemented, "a call is a POST, with its request as JSON in the body")
		case r.URL.RawQuery != "":
			refuse(w, http.StatusBadRequest, codes.InvalidArgument, "a request goes in the body, and not in the URL")
		default:
			r.Header.Del("Authorization") // The connection to the server has its own.
			next.ServeHTTP(w, r)
		}
	})
}

// refuse answers in the form that the API's errors have.
func refuse(w http.ResponseWriter, httpStatus int, code codes.Code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(httpStatus)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{"code": int(code), "message": message}})
}
