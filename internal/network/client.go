package network

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/remote"
)

const longestAnswer = 256 << 20

// A Client makes authorised requests to one address. It is safe for concurrent use. Its errors
// name the address and hold no secret; those that a request ends in are an [*EndpointError].
type Client struct {
	address, token document.Location
	base           *url.URL
	http           *http.Client
	authorize      func(header http.Header, token string)
}

// Client returns a client for the platform's endpoint, with its token and its CA.
func (p Platform) Client() (*Client, error) { return p.client(p.Endpoint) }

func (p Platform) client(address document.Location) (*Client, error) {
	base, err := url.Parse(address.Reveal())
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, diag.Errorf(address.Pos, "%q is not a web address; write it as http://HOST:PORT or https://HOST:PORT", address)
	}
	return p.clientAt(address, base, nil)
}

// HTTP2Client is [Platform.Client] for gRPC, with the web address that the endpoint stands for.
func (p Platform) HTTP2Client(base *url.URL) (*Client, error) {
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return p.clientAt(p.Endpoint, base, &protocols)
}

func (p Platform) clientAt(address document.Location, base *url.URL, protocols *http.Protocols) (*Client, error) {
	config, err := remote.Trust(p.CA)
	if err != nil {
		return nil, err
	}
	c := &Client{address: address, token: p.Token, base: base, http: remote.HTTP(config, protocols)}
	c.authorize = func(header http.Header, token string) { header.Set("Authorization", "Bearer "+token) }
	return c, nil
}

func secretOf(token document.Location) string {
	value, _ := document.Expand(token.Text) // decoding has checked that it is set
	return strings.TrimSpace(value)
}

// Do sends a request for path, which follows the address's own and may end in a query. An answer
// other than 2xx is an error. The caller closes the body, which only ctx limits in time.
func (c *Client) Do(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Response, error) {
	path, query, _ := strings.Cut(path, "?")
	target := c.base.JoinPath(path)
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	request, err := http.NewRequestWithContext(ctx, method, target.String(), body)
	if err != nil {
		return nil, c.explain(err)
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if contentType == "application/grpc" {
		request.Header.Set("TE", "trailers")
	}
	if token := secretOf(c.token); token != "" {
		c.authorize(request.Header, token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(err)
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, c.explainStatus(method, path, response)
	}
	return response, nil
}

// JSON is [Client.Do] that sends in and decodes the answer into out. Either may be nil.
func (c *Client) JSON(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, remote.AnswerTimeout)
	defer cancel()
	var body io.Reader
	var contentType string
	if in != nil {
		text, err := json.Marshal(in)
		if err != nil {
			return err
		}
		body, contentType = bytes.NewReader(text), "application/json"
	}
	response, err := c.Do(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	if err != nil {
		return c.explain(err)
	}
	if out != nil && json.Unmarshal(text, out) != nil {
		return c.fail(nil, "does not answer %s %s with the JSON expected; is another service at that address?", method, path)
	}
	return nil
}

// Close drops the connections that are kept for later requests.
func (c *Client) Close() { c.http.CloseIdleConnections() }
