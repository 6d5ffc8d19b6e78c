<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/">
  <title>Log</title>
  <author><name>Kim Oar</name><email>kim@log.example</email></author>
  <entry>
    <id>tag:log.example,2026:9</id>
    <title type="text">The &lt;b&gt; element</title>
    <link rel="replies" type="text/html" href="b#comments"/>
    <link rel="alternate" type="application/pdf" href="b.pdf"/>
    <link href="b"/>
    <link rel="enclosure" type="image/png" href="b.png"/>
    <category scheme="http://schemas.example/kind" term="http://schemas.example/kind#post"/>
    <category term="web" label="The web"/>
    <published>2026-03-02T06:30:00Z</published>
    <updated>2026-03-05T06:30:00Z</updated>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>Bold &amp; plain.</p><p>Write &lt;b&gt;.</p></div></content>
  </entry>
</feed>
