package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/weir/weir/internal/service"
)

type documentList struct {
	Documents []service.Listing `json:"documents"`
}

// documentRoutes calls a document of the kind noun, and gives entry as an example of a part of one.
func (s *Server) documentRoutes(kind service.Kind, noun, entry string) []route {
	all := "/" + string(kind)
	one, part := all+"/{name}", all+"/{name}/{entry...}"
	sent := fmt.Sprintf("A %s of Weir's or INFORE's, as JSON or YAML.", noun)
	if kind == service.DataSchema {
		sent = "A schema in the shape of TensorFlow Data Validation's, as JSON or YAML."
	}
	addressing := "An entry is found by keys, positions and names, as in " + entry + "."
	saved := map[int]answer{http.StatusOK: {"It was replaced.", service.Listing{}}, http.StatusCreated: {"It was added.", service.Listing{}}}
	// change serves a call that has a body.
	change := func(do func(c *call, body []byte) (service.Listing, bool, error)) func(*call) error {
		return func(c *call) error {
			body, err := c.body()
			if err != nil {
				return err
			}
			listing, added, err := do(c, body)
			if added && c.r.Method == http.MethodPost {
				c.w.Header().Set("Location", string(kind)+"/"+url.PathEscape(listing.Name))
			}
			return c.json(map[bool]int{false: http.StatusOK, true: http.StatusCreated}[added], listing, err)
		}
	}
	return []route{{
		method: "GET", path: all, summary: "Find a " + noun, answers: ok("Those that match, by name.", documentList{}),
		query: []parameter{{name: "q", kind: "string", doc: "A phrase that its name or text must have, in any case. Without it, all are listed."}},
		serve: func(c *call) error {
			found, err := s.service.Find(kind, c.query.Get("q"))
			return c.json(http.StatusOK, documentList{found}, err)
		},
	}, {
		method: "POST", path: all, summary: "Add a " + noun, sent: sent,
		query:   []parameter{{name: "name", kind: "string", doc: "What requests will call it. An INFORE dictionary or network has its own name in it."}},
		answers: map[int]answer{http.StatusCreated: saved[http.StatusCreated], http.StatusConflict: {"The name is taken.", failure{}}},
		serve: change(func(c *call, body []byte) (service.Listing, bool, error) {
			return s.service.Save(c.r.Context(), kind, c.query.Get("name"), body, false)
		}),
	}, {
		method: "GET", path: one, summary: "Get a " + noun, answers: ok("Its text, as it was sent.", media("*/*")),
		serve: func(c *call) error {
			text, err := s.service.Document(kind, c.r.PathValue("name"))
			if err == nil {
				c.send(http.StatusOK, map[bool]string{false: "application/yaml", true: "application/json"}[json.Valid(text)], text)
			}
			return err
		},
	}, {
		method: "PUT", path: one, summary: "Update or add a " + noun, sent: sent, answers: saved,
		serve: change(func(c *call, body []byte) (service.Listing, bool, error) {
			return s.service.Save(c.r.Context(), kind, c.r.PathValue("name"), body, true)
		}),
	}, {
		method: "DELETE", path: one, summary: "Delete a " + noun, answers: map[int]answer{http.StatusNoContent: {"It is gone.", nil}},
		serve: func(c *call) error {
			err := s.service.Delete(kind, c.r.PathValue("name"))
			if err == nil {
				c.w.WriteHeader(http.StatusNoContent)
			}
			return err
		},
	}, {
		method: "GET", path: part, summary: "Get one entry", detail: addressing, answers: ok("The entry.", json.RawMessage{}),
		serve: func(c *call) error {
			found, err := s.service.Entry(c.r.Context(), kind, c.r.PathValue("name"), c.r.PathValue("entry"))
			return c.json(http.StatusOK, found, err)
		},
	}, {
		method: "PUT", path: part, summary: "Update or add one entry", detail: addressing + " The whole must stay sound.", sent: "The entry, as JSON or YAML.", answers: saved,
		serve: change(func(c *call, body []byte) (service.Listing, bool, error) {
			return s.service.SetEntry(c.r.Context(), kind, c.r.PathValue("name"), c.r.PathValue("entry"), append([]byte{}, body...))
		}),
	}, {
		method: "DELETE", path: part, summary: "Delete one entry", detail: addressing + " The whole must stay sound.", answers: ok("It is gone.", service.Listing{}),
		serve: func(c *call) error {
			listing, _, err := s.service.SetEntry(c.r.Context(), kind, c.r.PathValue("name"), c.r.PathValue("entry"), nil)
			return c.json(http.StatusOK, listing, err)
		},
	}}
}
