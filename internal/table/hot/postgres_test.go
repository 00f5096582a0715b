package hot

import "testing"

func TestServersGetOnlyThePasswordOfTheAddress(t *testing.T) {
	t.Setenv("PGPASSWORD", "the machine's")
	t.Setenv("SECRET", "given")
	t.Setenv("WHOLE", "postgres://weir:within@db/ships")
	for address, want := range map[Postgres]string{"postgres://weir@db/ships": "", "postgres://weir:${SECRET}@db/ships": "given", "${WHOLE}": "within"} {
		if keywords, err := address.Keywords(); err != nil || keywords["password"] != want {
			t.Errorf("%s gives %v, %v", address, keywords, err)
		}
	}
}
