<?xml version="1.0" encoding="utf-8"?>
<rss xmlns:dc="http://purl.org/dc/elements/1.1/" version="2.0" xml:base="https://town.example/">
  <channel>
    <title>Town</title>
    <description/>
    <item>
  <title>  Bridge closes
  </title>
  <link>news/bridge?lang=en&amp;copy=1</link>
  <description>&lt;div class="field field--name-body"&gt;&lt;img src="/counter.gif" width="1" height="1"&gt;&lt;img loading="lazy" src="/sites/default/files/bridge.jpg?itok=a&amp;amp;h=b"&gt;&lt;p&gt;For&amp;nbsp;a week.&lt;/p&gt;&lt;/div&gt;</description>
  <pubDate>Mon, 02 Mar 2026 07:30:00 +0100</pubDate>
    <dc:creator>editor</dc:creator>
    <guid isPermaLink="false">112 at https://town.example</guid>
    </item>
  </channel>
</rss>
