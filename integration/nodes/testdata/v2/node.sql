-- From pg_dump of a spread tier. The words in capitals that are not SQL stand for its name and its servers.
CREATE TABLE TIER_marks (change bigint NOT NULL, mark integer NOT NULL);
CREATE TABLE TIER_node (id integer NOT NULL);
CREATE TABLE TIER_rows (c0 bigint NOT NULL, c1 bigint, c2 bigint, move bigint DEFAULT 0 NOT NULL);
CREATE VIEW TIER_vc78bc294e88dc637c986 AS SELECT TIER_rows.c0, TIER_rows.c1, TIER_rows.c2, TIER_rows.move FROM TIER_rows WHERE ((TIER_rows.c0 >= '0'::bigint) AND (TIER_rows.c0 < '50'::bigint)) WITH CASCADED CHECK OPTION;
INSERT INTO TIER_node VALUES (3);
INSERT INTO TIER_rows VALUES (7, 7289654400000000, 2, 0);
ALTER TABLE ONLY TIER_marks ADD CONSTRAINT TIER_marks_pkey PRIMARY KEY (change, mark);
ALTER TABLE ONLY TIER_node ADD CONSTRAINT TIER_node_pkey PRIMARY KEY (id);
ALTER TABLE ONLY TIER_rows ADD CONSTRAINT TIER_rows_pkey PRIMARY KEY (c0);
CREATE INDEX TIER_move ON TIER_rows USING btree (move) WHERE (move > 0);
CREATE INDEX TIER_time ON TIER_rows USING btree (c1);
