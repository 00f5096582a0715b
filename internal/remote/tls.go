package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

// Trust returns a client's settings, which trust the authorities in a PEM file alone or, if none is named, the system's.
func Trust(ca document.Location) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca.Text == "" {
		return config, nil
	}
	pem, err := readPEM("ca", ca)
	if err != nil {
		return nil, err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, diag.Errorf(ca.Pos, "ca: %q holds no certificate; it must be PEM, which begins -----BEGIN CERTIFICATE-----, "+
			"and which keytool -exportcert -rfc gets from a Java store", ca)
	}
	return config, nil
}

// TLS is [Trust] for the options of a [URL], which may also name the client's own certificate and key.
func TLS(ca, cert, key string) (*tls.Config, error) {
	config, err := Trust(document.Location{Text: ca})
	if err != nil || cert == "" {
		return config, err
	}
	certPEM, err := readPEM("cert", document.Location{Text: cert})
	if err != nil {
		return nil, err
	}
	keyPEM, err := readPEM("key", document.Location{Text: key})
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "cert=%s and key=%s are not a certificate and its unencrypted key in PEM form: %v", cert, key, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func readPEM(key string, file document.Location) ([]byte, error) {
	if _, err := document.Expand(file.Text); err != nil {
		return nil, diag.Errorf(file.Pos, "%s: %v", key, err)
	}
	pem, err := os.ReadFile(file.Reveal())
	if err != nil {
		return nil, diag.Errorf(file.Pos, "%s: cannot read %q: %v", key, file, errors.Unwrap(err))
	}
	return pem, nil
}

// Distrust says what is wrong with TLS on a connection, and what to try. It is "" for any other error.
func Distrust(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "its certificate is signed by an unknown authority; name that authority's certificate with ?ca=FILE"
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not valid: " + failure.Err.Error()
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "it does not speak TLS on that port"
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		return "it refused the connection (" + failure.Err.Error() + "); if it wants a client certificate, give one that it trusts with ?cert=FILE&key=FILE"
	}
	return ""
}

// Cause says in a few words why a connection failed.
func Cause(err error) string {
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return failure.Err
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return "it does not answer"
	}
	if failure, ok := errors.AsType[*os.SyscallError](err); ok {
		return failure.Err.Error()
	}
	return err.Error()
}
