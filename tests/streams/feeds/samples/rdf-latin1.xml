<?xml version="1.0" encoding="ISO-8859-1"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel rdf:about="https://blatt.example/"><title>Blatt</title></channel>
<item rdf:about="https://blatt.example/1">
  <title>Fähre fährt wieder</title>
  <link>https://blatt.example/faehre</link>
  <description>Große Freude.</description>
  <dc:subject>Verkehr</dc:subject>
  <dc:creator>Jörg Weiß</dc:creator>
  <dc:date>2026-03-02T07:30:00+01:00</dc:date>
</item>
</rdf:RDF>
