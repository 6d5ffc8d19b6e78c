<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel><title>Wire</title><managingEditor>desk@wire.example (The Desk)</managingEditor>
<item>
  <guid>7781</guid>
  <media:content url="https://cdn.example/storm.mp4" type="video/mp4" width="1920"/>
  <media:content url="https://cdn.example/storm-140" width="140"/>
  <media:content url="https://cdn.example/storm-460" width="460">
    <media:title>Waves</media:title>
    <media:description type="plain">Waves break over the sea wall during the night.</media:description>
    <media:credit>A Photographer</media:credit>
  </media:content>
  <title>Storm hits</title>
  <link>/weather/storm</link>
  <description>Roads shut.</description>
  <category domain="https://wire.example/weather">Weather</category>
  <dc:creator>Ann Lee</dc:creator><dc:creator>Bo Chan</dc:creator>
  <pubDate>Mon, 2 Mar 2026 07:30 CET</pubDate>
</item>
</channel></rss>
