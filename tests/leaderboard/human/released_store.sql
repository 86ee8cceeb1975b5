-- A store as version 0.1.0 wrote it, for the toy task of conftest.py.
BEGIN TRANSACTION;
CREATE TABLE ratings (
    test_set, scale, criterion, rater, screen, system, item, text, value, batch, primary key (rater, screen, criterion, system, scale, test_set, text)
) without rowid;
INSERT INTO "ratings" VALUES('test','likert','quality','ann','likert:test8','aardvark','test8','=<img src=x onerror=alert(8)> ******',6.0,'likert');
INSERT INTO "ratings" VALUES('test','likert','quality','ann','likert:test8','buffalo','test8','=<img src=x onerror=alert(8)> ****',4.0,'likert');
INSERT INTO "ratings" VALUES('test','likert','quality','ann','likert:test8','caribou','test8','=<img src=x onerror=alert(8)> *',1.0,'likert');
INSERT INTO "ratings" VALUES('test','magnitude','quality','bob','pilot:s2279937f6151','aardvark','test2','=<img src=x onerror=alert(2)> ******',6.0,'pilot');
INSERT INTO "ratings" VALUES('test','magnitude','quality','bob','pilot:s2279937f6151','buffalo','test2','=<img src=x onerror=alert(2)> ****',4.0,'pilot');
INSERT INTO "ratings" VALUES('test','magnitude','quality','bob','pilot:s2279937f6151','caribou','test2','=<img src=x onerror=alert(2)> *',1.0,'pilot');
INSERT INTO "ratings" VALUES('test','magnitude','quality','bob','pilot:sda53d845f222','aardvark','test8','=<img src=x onerror=alert(8)> ******',6.0,'pilot');
INSERT INTO "ratings" VALUES('test','magnitude','quality','bob','pilot:sda53d845f222','buffalo','test8','=<img src=x onerror=alert(8)> ****',4.0,'pilot');
INSERT INTO "ratings" VALUES('test','magnitude','quality','bob','pilot:sda53d845f222','caribou','test8','=<img src=x onerror=alert(8)> *',1.0,'pilot');
CREATE TABLE studies (name primary key, study);
INSERT INTO "studies" VALUES('likert','{"name": "likert", "scale": "likert", "test_set": "test", "items": 1, "systems": ["aardvark", "buffalo", "caribou"], "criteria": {"quality": "How good is the text overall, in grammar, fluency and faithfulness to the input?"}, "seed": 0, "secret": "SlbEqEsXg-y_h2dB", "screens": [{"id": "sb241ab64bd30", "block": 0, "item": "test8", "input": "<i>test 8", "fields": {"topic": "<i>8"}, "texts": ["=<img src=x onerror=alert(8)> *"], "systems": [["caribou"]]}, {"id": "s127756fa2aef", "block": 0, "item": "test8", "input": "<i>test 8", "fields": {"topic": "<i>8"}, "texts": ["=<img src=x onerror=alert(8)> ******"], "systems": [["aardvark"]]}, {"id": "s8a5b2783f97f", "block": 0, "item": "test8", "input": "<i>test 8", "fields": {"topic": "<i>8"}, "texts": ["=<img src=x onerror=alert(8)> ****"], "systems": [["buffalo"]]}]}');
INSERT INTO "studies" VALUES('pilot','{"name": "pilot", "scale": "magnitude", "test_set": "test", "items": 2, "systems": ["aardvark", "buffalo", "caribou"], "criteria": {"quality": "How good is the text overall, in grammar, fluency and faithfulness to the input?"}, "seed": 0, "secret": "JLpJvlJ4LYfmeNAi", "screens": [{"id": "sda53d845f222", "block": 0, "item": "test8", "input": "<i>test 8", "fields": {"topic": "<i>8"}, "texts": ["=<img src=x onerror=alert(8)> *", "=<img src=x onerror=alert(8)> ******", "=<img src=x onerror=alert(8)> ****"], "systems": [["caribou"], ["aardvark"], ["buffalo"]]}, {"id": "s2279937f6151", "block": 0, "item": "test2", "input": "<i>test 2", "fields": {"topic": "<i>2"}, "texts": ["=<img src=x onerror=alert(2)> ****", "=<img src=x onerror=alert(2)> ******", "=<img src=x onerror=alert(2)> *"], "systems": [["buffalo"], ["aardvark"], ["caribou"]]}]}');
COMMIT;
