<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">
<channel><title>Slack Water</title><itunes:category text="News"/>
<item>
  <title>12: The pilots</title>
  <itunes:title>The pilots</itunes:title>
  <itunes:summary>Who steers?</itunes:summary>
  <description><![CDATA[<p>Who steers the <b>big</b> ships?</p>]]></description>
  <guid isPermaLink="false">c1f7-12</guid>
  <enclosure url="https://cdn.example/12.mp3" length="1" type="audio/mpeg"/>
  <itunes:image href="https://cdn.example/12.jpg"/>
  <author>host@water.example (Sam Host)</author>
  <itunes:author>Sam Host</itunes:author>
  <pubDate>Mon, 02 Mar 2026 01:30:00 EST</pubDate>
</item>
</channel></rss>
